import type { Adapter } from '../conform/drive/adapter.js';
import { checkAdapter } from '../conform/drive/drive.js';
import { loadDefault } from '../load/load.js';
import { whileLoading } from './subject.js';

const interrupt = (): unknown => process.emit('SIGINT', 'SIGINT');

/** Each generation runs the file again, and so gives an instance of its own. */
export async function loadAdapter(file: string, signal: AbortSignal, generation = 0): Promise<Adapter> {
  const adapter = await whileLoading(file, signal, () => loadDefault('adapter', file, generation));
  checkAdapter(`the default export of ${file}`, adapter);
  // Left to their default, these would end the process with no teardown.
  for (const name of ['SIGTERM', 'SIGHUP']) process.off(name, interrupt).on(name, interrupt);
  return adapter;
}
