import { ModelError, messageOf, UserError } from '../support/errors.js';
import { OrderChanged } from '../values/terms/orders.js';

/** An error as JSON. Cloning one would lose its class and its own fields. */
export interface PortableError {
  message: string;
  isUsers: boolean;
  action?: string;
  field?: string;
  stack?: string;
  /** That of an `OrderChanged`. */
  rule?: string;
}

export function portable(error: unknown): PortableError {
  if (error instanceof OrderChanged) return { message: error.message, isUsers: false, rule: error.rule };
  const { action, field, cause } = (error ?? {}) as ModelError;
  const isUsers = error instanceof UserError;
  const { stack } = ((isUsers ? cause : error) ?? {}) as Error;
  return { message: messageOf(error), isUsers, action, field, stack: typeof stack === 'string' ? stack : undefined };
}

export function revived({ message, isUsers, action, field, stack, rule }: PortableError): Error {
  if (rule !== undefined) return new OrderChanged(rule);
  return isUsers ? new ModelError(message, { action, field, cause: { stack } }) : new Error(stack ?? message);
}
