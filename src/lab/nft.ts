import { rmSync, writeFileSync } from 'node:fs';
import { Channel } from './agent/channel.js';
import { LabError } from './programs.js';
import type { Sandbox } from './sandbox.js';

// `nft -i` has no exit codes and no echo. A tag is therefore sent as a command: nft quotes it in a syntax error,
// between a heading and a row of carets, and any earlier error belongs to the script.
const CARETS_OF_LAST_TAG = /^[ ^~]*\^[ ^~]*\n/;
const HEADING_OF_TAG = /Error: [^\n]*\n$/;
const ERROR = /^(\S+: )?Error: /m;

/** One node's long-lived `nft -i`. */
export class Nft {
  readonly #channel: Channel;
  #scripts = 0;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly node: string,
  ) {
    // One pipe for both streams keeps them in order. HOME keeps nft's history file inside the lab.
    const child = sandbox.spawn(node, ['sh', '-c', 'exec nft -i 2>&1'], { env: { HOME: '/run' } });
    this.#channel = new Channel(`nft in ${node}`, child);
  }

  async run(script: string): Promise<string> {
    // Through a file, a script of many lines is still one transaction, and cannot swallow the tag.
    const file = `/run/${this.node}.${this.#scripts++}.nft`;
    const outside = this.sandbox.outside(file);
    writeFileSync(outside, `${script}\n`);
    const answer = await this.#channel.ask((tag) => `include "${file}"\n${tag}`);
    rmSync(outside, { force: true });
    const output = answer.replace(CARETS_OF_LAST_TAG, '').replace(HEADING_OF_TAG, '');
    if (ERROR.test(output)) throw new LabError(`nft in ${this.node} refused a script:\n${output.trimEnd()}`);
    return output;
  }
}
