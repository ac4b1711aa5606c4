// A switch may obey the commands between two barriers in any order. A barrier is passed as soon as it is first.
import { value } from 'everypath';
import type { Command, SwitchState } from '../../../../invariants/openflow/index.js';
import type { Context } from './context.js';
import { deletes, replaces } from './flow-table.js';

export function passBarriers({ controller }: Context, { commands, messages }: SwitchState): void {
  for (let first = commands[0]; first?.type === 'barrier'; first = commands[0]) {
    commands.shift();
    if (controller.has.barrier_reply) messages.push(value({ ...first, type: 'barrier_reply' }));
  }
}

export function takeCommand(context: Context, own: SwitchState, index: number): Command {
  const command = index === 0 ? own.commands.shift() : own.commands.splice(index, 1)[0];
  if (context.reordersCommands || context.controller.has.barrier_reply) passBarriers(context, own);
  return command as Command;
}

/** The places of the commands that may overtake the one at `from`. */
export function overtakers(commands: readonly Command[], from = 0): number[] {
  const places: number[] = [];
  for (let at = from + 1; commands[at] && commands[at].type !== 'barrier'; at++) places.push(at);
  return places;
}

function undoes(one: Command, other: Command): boolean {
  if (other.type !== 'flow_add' || one === other) return false;
  return one.type === 'flow_delete'
    ? deletes(one, other.rule)
    : one.type === 'flow_add' && replaces(one.rule, other.rule);
}

/** The pairs of places whose commands leave other rules if the later overtakes the earlier. */
export const conflictsIn = (commands: readonly Command[]): number[][] =>
  commands.flatMap((command, at) =>
    overtakers(commands, at)
      .filter((later) => undoes(command, commands[later]) || undoes(commands[later], command))
      .map((later) => [at, later]),
  );
