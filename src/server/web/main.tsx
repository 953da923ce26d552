import { render } from "preact";
import { takeTokenFromAddress } from "./api.ts";
import { App } from "./app.tsx";
import "./theme.css";
import "./frame.css";
import "./parts.css";
import "./map.css";

takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);
render(<App />, document.body);
