/** The tools whose calls are of the kind `write`, for a `Need`. */
export const writeTools = ["Edit", "MultiEdit", "NotebookEdit", "Write"] as const;
