import { existsSync, readFileSync } from 'node:fs';

export function isRunning(pid: number): boolean {
  try {
    // A killed process keeps its id until its parent has noticed.
    const stat = `/proc/${pid}/stat`;
    return pid > 0 && process.kill(pid, 0) && !(existsSync(stat) && /\) Z /.test(readFileSync(stat, 'utf8')));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
