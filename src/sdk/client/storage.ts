interface WebStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

interface Browser {
  localStorage: WebStorage;
  sessionStorage: WebStorage;
  navigator: {
    onLine: boolean;
    locks?: { request<Value>(name: string, options: object, work: () => Promise<Value>): Promise<Value> };
  };
}

export const browser = (globalThis as { window?: Browser }).window;

/** Undefined where there is no storage, or the browser refuses it. */
export function withStorage<Value>(use: (browser: Browser) => Value): Value | undefined {
  try {
    return browser && use(browser);
  } catch {
    return undefined;
  }
}
