import { render } from "preact";
import { followOtherTabs, takeTokenFromAddress } from "./api.ts";
import { App } from "./app.tsx";
import "./theme.css";
import "./frame.css";
import "./parts.css";
import "./review.css";
import "./map.css";

addEventListener("hashchange", takeTokenFromAddress);
// A tab that the browser had put to sleep is told nothing until it is shown again.
for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, followOtherTabs);
void takeTokenFromAddress().then(() => render(<App />, document.body));
