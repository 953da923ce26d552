export const defaultMaxRefusals = 5;
