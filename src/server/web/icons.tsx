import type { VNode } from "preact";

const paths = {
  now: "M3 12h4l3-7 4 14 3-7h4",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  decisions: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM12 8v5M12 16v.01",
  gates: "M5 3h14v18l-3.5-2-3.5 2-3.5-2L5 21zM9 11l2 2 4-4",
  machines: "M5 5h14v11H5zM2 19h20",
  map: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
};

export const Icon = ({ name }: { name: keyof typeof paths }): VNode => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={paths[name]} />
  </svg>
);
