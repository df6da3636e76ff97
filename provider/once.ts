/** Remembers results by key for this process, which serves one preview or one update. Failures are tried again. */
export class Once<T> {
  private readonly results = new Map<string, Promise<T>>();

  get(key: string, compute: () => Promise<T>): Promise<T> {
    let result = this.results.get(key);
    if (result === undefined) {
      result = compute();
      this.results.set(key, result);
      result.catch(() => this.results.delete(key));
    }
    return result;
  }
}
