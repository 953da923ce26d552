import { randomInt } from "node:crypto";

const alphabet = "abcdefghijklmnopqrstuvwyzABCDEFGHIJKLMNOPQRSTUVWYZ0123456789";

/** Letters and digits. The fixed part keeps a short one from spelling words by chance. */
export const randomValue = (length = 32) =>
  `q7Z${Array.from({ length: length - 6 }, () => alphabet[randomInt(alphabet.length)]).join("")}4jK`;

export const githubToken = () => `ghp_${randomValue(36)}`;
