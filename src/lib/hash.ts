import { createRequire } from "node:module";
import { lazy } from "./memo.ts";

// Loaded on first use: it takes milliseconds, and most verdicts hash nothing.
export const crypto = lazy((): typeof import("node:crypto") => createRequire(import.meta.url)("node:crypto"));

export const sha256 = (content: string | Uint8Array): string => crypto().hash("sha256", content);

/** A name for a file or a row that stands for `text`. */
export const shortHash = (text: string): string => sha256(text).slice(0, 24);

/** Unguessable hex, for ids and secrets. */
export const randomHex = (bytes: number): string => crypto().randomBytes(bytes).toString("hex");
