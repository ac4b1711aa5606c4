import type { Program } from '../model/program.js';

/** Numbers every piece of user code that runs on a state: the actions, the properties, then the engine's calls. */
export class Routines {
  readonly actionCount: number;
  /** `path_end(model, false)` */
  readonly terminalEnd: number;
  /** `path_end(model, true)` */
  readonly cachedEnd: number;
  readonly pathStart: number;
  readonly view: number;
  /** One of the properties, if the model has a constraint. */
  readonly constraint: number | undefined;
  readonly count: number;

  constructor(readonly program: Program) {
    this.actionCount = program.actions.length;
    this.terminalEnd = this.actionCount + program.properties.length;
    this.cachedEnd = this.terminalEnd + 1;
    this.pathStart = this.terminalEnd + 2;
    this.view = this.terminalEnd + 3;
    this.constraint = program.spec.constraint && this.terminalEnd - 1;
    this.count = this.terminalEnd + 4;
  }

  ofProperty(index: number): number {
    return this.actionCount + index;
  }

  actionName(routine: number): string | undefined {
    return routine < this.actionCount ? this.program.actions[routine].name : undefined;
  }

  describe(routine: number): string {
    if (routine < this.actionCount) return `action "${this.actionName(routine)}"`;
    if (routine === this.constraint) return 'the constraint';
    if (routine === this.view) return 'the view';
    if (routine < this.terminalEnd) return `property "${this.program.properties[routine - this.actionCount].name}"`;
    return routine === this.pathStart ? 'test point path_start' : 'test point path_end';
  }
}
