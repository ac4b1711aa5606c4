/** Thrown where a wait was given up because its signal was aborted. */
export class Interrupted extends Error {
  override name = 'Interrupted';

  constructor() {
    super('interrupted');
  }
}

/** Waits for user code, which may never settle, only until the signal is aborted. */
export async function unlessAborted<Value>(
  signal: AbortSignal | undefined,
  start: () => Value,
): Promise<Awaited<Value>> {
  if (signal?.aborted) throw new Interrupted();
  let giveUp = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    giveUp = () => reject(new Interrupted());
  });
  signal?.addEventListener('abort', giveUp);
  try {
    return await Promise.race([aborted, (async () => start())()]);
  } finally {
    signal?.removeEventListener('abort', giveUp);
  }
}
