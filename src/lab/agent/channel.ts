import { type LabProcess, PATIENCE_MS } from '../process.js';
import { LabError } from '../programs.js';

const END_OF_ANSWER = /^(everypath_end_\d+)\n/m;

/**
 * Questions to a long-lived process, which is far cheaper than starting one each time.
 * Each question carries a tag, and the process prints its answer and then that tag on a line of its own.
 */
export class Channel {
  readonly #waiting = new Map<string, (answer: string | LabError) => void>();
  #unread = '';
  #asked = 0;
  #failure: LabError | undefined;

  constructor(
    private readonly name: string,
    private readonly child: LabProcess,
  ) {
    child.stdout.on('data', (text: string) => this.#read(text));
    void child.exited.then(({ stderr }) => this.#fail(`ended: ${(stderr + this.#unread).trim() || 'no message'}`));
  }

  #read(text: string): void {
    this.#unread += text;
    for (let end = END_OF_ANSWER.exec(this.#unread); end; end = END_OF_ANSWER.exec(this.#unread)) {
      this.#waiting.get(end[1])?.(this.#unread.slice(0, end.index));
      this.#unread = this.#unread.slice(end.index + end[0].length);
    }
  }

  #fail(problem: string): void {
    this.#failure ??= new LabError(`${this.name} ${problem}`);
    for (const settle of this.#waiting.values()) settle(this.#failure);
  }

  ask(question: (tag: string) => string): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      const tag = `everypath_end_${this.#asked++}`;
      this.child.stdin.write(`${question(tag)}\n`);
      const timer = setTimeout(() => this.#fail(`gave no answer in ${PATIENCE_MS / 1000} s`), PATIENCE_MS);
      this.#waiting.set(tag, (answer) => {
        clearTimeout(timer);
        this.#waiting.delete(tag);
        if (typeof answer === 'string') resolve(answer);
        else reject(answer);
      });
    });
  }
}
