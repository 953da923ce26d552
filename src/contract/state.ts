/** Small JSON values that outlive the process. */
export interface State {
  get<T>(key: string): Promise<T | undefined>;
  /** Setting `undefined` removes the key. */
  set(key: string, value: unknown): Promise<void>;
}
