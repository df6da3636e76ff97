import { requireBelowRoot, type Store } from "./store";

/** Holds what is recovered from a stack's state, which a preview may read but must not write anywhere. */
export class MemoryStore implements Store {
  private readonly files = new Map<string, Buffer>();

  constructor(readonly uri: string) {}

  read(key: string): Promise<Buffer | undefined> {
    return Promise.resolve(this.files.get(key));
  }

  has(key: string): Promise<boolean> {
    return Promise.resolve(this.files.has(key));
  }

  create(key: string, bytes: Buffer): Promise<boolean> {
    const isNew = !this.files.has(key);
    if (isNew) this.files.set(key, bytes);
    return Promise.resolve(isNew);
  }

  list(folder: string): Promise<string[]> {
    const prefix = folder === "" ? "" : `${folder}/`;
    const below = [...this.files.keys()].filter((key) => key.startsWith(prefix));
    return Promise.resolve([...new Set(below.map((key) => key.slice(prefix.length).replace(/\/.*/, "")))].sort());
  }

  remove(key: string): Promise<void> {
    return new Promise((resolve) => {
      requireBelowRoot(this, key);
      for (const each of this.files.keys()) if (`${each}/`.startsWith(`${key}/`)) this.files.delete(each);
      resolve();
    });
  }
}
