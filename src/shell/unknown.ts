/** Stands for text that only running something would tell. It survives quoting, splitting and parsing again. */
export const unknown = (name: string): string => `⟦${name.replace(/[^\w.-]/g, "").slice(0, 40)}⟧`;

/** Stands for text from the network. */
export const downloaded = "⟦:download⟧";

export const isKnown = (text: string): boolean => !text.includes("⟦");

export const startsUnknown = (text: string): boolean => text.startsWith("⟦");

/** Puts `by` in the place of each unknown part. */
export const fillUnknown = (text: string, by: string): string => text.replace(/⟦[^⟦⟧]*⟧/g, by);
