// The entry of the process behind a `ProcessChannel`.

import { portable } from '../../../search/portable-error.js';
import { Channel } from '../../threads/channel.js';
import type { Answer } from './process-channel.js';

const channel = new Channel(new URL(process.argv[2]), process.argv[3]);
const answer = (message: Answer): unknown => process.send?.(message);

process.on('message', ({ name, args }: { name: string; args: unknown[] }) =>
  channel.call(name, ...args).then(
    (value) => answer({ value }),
    (error) => answer({ error: portable(error) }),
  ),
);
process.on('disconnect', () => process.exit());
