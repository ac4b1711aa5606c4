/** Bad usage, a bad file or a broken model: the user can mend it, so it is shown without a stack. */
export class UserError extends Error {
  override name = 'UserError';
}

/** The model broke one of the rules that make a search trustworthy. */
export class ModelError extends UserError {
  override name = 'ModelError';
  /** The action that was running, if any. */
  action?: string;
  /** The field of the state that was involved, if any. */
  field?: string;

  constructor(message: string, details: { action?: string; field?: string; cause?: unknown } = {}) {
    super(message, { cause: details.cause });
    this.action = details.action;
    this.field = details.field;
  }
}

export function messageOf(thrown: unknown): string {
  const message = (thrown as { message?: unknown } | undefined)?.message;
  return typeof message === 'string' ? message : String(thrown);
}
