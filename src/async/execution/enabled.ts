import type { Execution } from './execution.js';
import type { Move } from './moves.js';
import type { Operation } from './operation.js';
import type { Scheduled } from './timers.js';

export function mayOvertake(timer: Scheduled, { execution, lateTimers, calledAt }: Operation): boolean {
  const { settings } = execution;
  return lateTimers < settings.lateTimers && timer.deadline - calledAt <= (settings.maxLatency ?? Infinity);
}

/** The moves that the bounds allow: an immediate, operations by age, a timer, the delayed operations, then faults. */
export function enabledMoves({ operations, loop, settings, subject, faults }: Execution): Move[] {
  const moves: Move[] = [];
  const hasStopped = loop.hasStopped(operations.length > 0);
  const mayArrive = !loop.isMidTurn || hasStopped;
  let timer = hasStopped ? undefined : loop.nextTimer;
  let mayTurn = true;
  let delayed = 0;
  for (const operation of operations) {
    if (!operation.isReady(mayArrive)) continue;
    if (operation.isDelayed) delayed++;
    else moves.push(operation);
    if (timer && !mayOvertake(timer, operation)) timer = undefined;
    if (operation.lateImmediates >= settings.lateImmediates) mayTurn = false;
  }
  if (loop.immediates.length > 0 && !hasStopped) {
    if (!mayArrive || (mayTurn && !(timer && loop.isOverdue(timer)))) moves.unshift(loop.immediates[0]);
    else subject.seen.immediateBound = true;
  }
  if (timer) moves.push(timer);
  if (delayed > 0) for (const each of operations) if (each.isDelayed && each.isReady(mayArrive)) moves.push(each);
  if (faults < settings.faults) {
    for (const operation of operations) {
      const fault = operation.fault(mayArrive);
      if (fault && operation.isReady(mayArrive)) moves.push(fault);
    }
  }
  return moves;
}
