// The inner loops of the search, in AssemblyScript. The kernel owns no memory: it works on the arrays that it is shown.
export * from './cluster/index';
export { expandKnown, publish } from './jobs';
export { buildSuccessors, listParents, pack, unpack } from './states';
export { add, addAll, bindTable, dropKnown, dropRecent, has, lift, place, settleStrays, warmed } from './table';
export { bindEmitter, bindKeys, bindSuccessors, emit, fillEnds, sift } from './transitions';
export { bindDerivations, bindTrees } from './trees';
// The rounds are exported only so that they stay functions of their own, with the registers to themselves.
export { bindWalks, roundOfOthers, roundOfProbes, roundOfSlots, walkActions, walkCount, walkProperty } from './walks';
