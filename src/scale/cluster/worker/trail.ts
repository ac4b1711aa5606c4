// A file that says which user code a thread is running, for whoever outlives the thread's process.

import { existsSync, openSync, readFileSync, writeSync } from 'node:fs';
import { running } from '../../../execute/watchdog/running.js';

/** Makes every run of user code slower. */
export function leaveTrail(path: string): void {
  const file = openSync(path, 'w');
  const [begin, end] = [running.begin.bind(running), running.end.bind(running)];
  running.begin = (source) => {
    const { who, action } = source.describeRun();
    writeSync(file, `${JSON.stringify(action === undefined ? who.replace(/,$/, '') : `action "${action}"`)}\n`, 0);
    begin(source);
  };
  running.end = () => {
    writeSync(file, '""\n', 0);
    end();
  };
}

/** Empty if none was running. */
export function readTrail(path: string): string {
  return JSON.parse((existsSync(path) && readFileSync(path, 'utf8').split('\n')[0]) || '""');
}
