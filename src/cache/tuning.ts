/** Knobs that change how the engine gets a result, and never the result. Tests turn them to reach rare paths. */
export interface Tuning {
  /** The trees are dropped and learnt again once they take this many 32-bit words. */
  treeWords?: number;
  /** The words that the results of probes and edits may take in tables by id. */
  denseWords?: number;
  /** When a run that misses its tree goes unrecorded. */
  fallback?: 'never' | 'always' | 'eager';
  /** False turns off the repeated runs that catch a model that is not deterministic. */
  audit?: boolean;
  /** Threads share out as few states as this, and the search waits for them to start. */
  smallestShare?: number;
  /** Rounds take even one state and wait for assistants, and a lone thread has them too. With `smallestShare`, workers take over after one slice. */
  assist?: 'eager';
  /** The bytes of queued states and parent links that stay in memory. */
  spillBytes?: number;
  /** The words of ids in each block of the frontier, which also bound a batch. */
  blockWords?: number;
  /** How many walks of actions the kernel makes side by side, besides those of one more state. */
  walksAtOnce?: number;
  /** A segment of the visited table has at most two to this power of entries, from 11 to 28. A batch must fit in one. */
  segmentBits?: number;
  /** Records only what user code really read, as a reduction needs. */
  exactFootprints?: boolean;
  /** Keeps each value collection in one slot, which a scan reads whole, as the proof of a symmetry of arrays needs. */
  wholeCollections?: boolean;
  /** A collection, or a stripe of one, is split once it has had about this many contents. */
  stripeContents?: number;
  /** The stateless reduction does without wakeup trees once they have this many nodes. */
  wakeupNodes?: number;
  /** The walks of a tree that checking a symmetry in full may take, before it is only sampled. */
  symmetryWalks?: number;
  /** The steps that checking a view in full may take. */
  viewSteps?: number;
}

export const DEFAULT_TREE_WORDS = 1 << 24;
