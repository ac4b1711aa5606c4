import { type ChildProcess, fork } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import type { Subject } from './messages.js';

export interface Child {
  process: ChildProcess;
  /** Ends it whatever it is running. Its listeners hear no more. */
  stop(): void;
}

/** `onDeath` is told whether it was by Ctrl-C, which a terminal sends to the children too. */
export function startChild<Message>(
  name: 'stepper' | 'searcher' | 'queries/query',
  subject: Subject,
  onMessage: (message: Message) => void,
  onDeath: (message: string, isInterrupt: boolean) => void,
): Child {
  // What the model logs goes to standard error, and only for the steps that the user looks at.
  const child = fork(new URL(`./${name}-main.js`, import.meta.url), [JSON.stringify(subject)], {
    stdio: ['ignore', name === 'stepper' ? 2 : 'ignore', 2, 'ipc'],
    execArgv: [],
  });
  const stop = (): void => {
    process.off('exit', stop);
    child.removeAllListeners('message').removeAllListeners('exit').kill('SIGKILL');
  };
  process.on('exit', stop);
  child.on('message', (message) => onMessage(message as Message));
  // A message to a child that has just died fails here, and its exit says why.
  child.on('error', () => {});
  child.on('exit', (code, signal) => {
    onDeath(`the process that ran the model ended with ${signal ?? `exit code ${code}`}`, signal === 'SIGINT');
  });
  try {
    if (name === 'searcher') setPriority(child.pid ?? -1, constants.priority.PRIORITY_BELOW_NORMAL);
  } catch {
    // It is already lower than that, or has gone.
  }
  return { process: child, stop };
}
