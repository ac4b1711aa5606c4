import { EMPTY_SLOT } from '../setting.js';
import { checkSize, type Move, type Suite, upTo } from './suite.js';

/** An update of one slot, in two halves between which other steps may come. */
export function updateMoves(pieces: Suite['pieces'], slots: number, updates: number): Move[] {
  checkSize('updates', updates);
  return [
    {
      name: 'prepare',
      when: ({ memory }) => !memory.pending && memory.updates < updates,
      choices: [upTo(checkSize('slots', slots)), [...Object.keys(pieces), EMPTY_SLOT]],
      run: (rig, slot: number, piece: string) => rig.prepare(rig.piecesWith(slot, piece)),
    },
    {
      name: 'commit',
      when: ({ memory }) => memory.pending !== null,
      *run(rig) {
        yield* rig.configure(rig.memory.pending ?? []);
        rig.memory.pending = null;
        rig.memory.updates++;
      },
    },
  ];
}
