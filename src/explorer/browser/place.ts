// A place in the explorer, and its spelling after the # of a URL. The server uses this file too.

/** One transition. */
export interface Move {
  action: string;
  /** The index taken at each `choose`. Given `chose`, it only tells apart branches whose choices look the same. */
  picks: number[];
  /** The label of the values that were chosen, which outlasts a change of their order. */
  chose?: string;
}

export interface Place {
  /** An index into the model's initial states. */
  initial: number;
  /** The label of that state, where the model has several. */
  start?: string;
  moves: Move[];
  /** How many of the moves are taken. The rest lie ahead. */
  at: number;
  /** The finding whose trace this is. */
  show?: string;
  /** The number of moves before those that repeat for ever. */
  loop?: number;
}

const count = (text: string | undefined): number | undefined =>
  /^\d{1,9}$/.test(text ?? '') ? Number(text) : undefined;

/** Brackets are escaped too, as chat programs and Markdown end a link at them. */
const encode = (text: string): string =>
  encodeURIComponent(text).replace(/[()']/g, (found) => `%${found.charCodeAt(0).toString(16)}`);

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const labelled = (text: string, label?: string): string => (label === undefined ? text : `${text}@${label}`);

export const formatMoves = (moves: readonly Move[]): string =>
  moves.map(({ action, picks, chose }) => labelled([encode(action), ...picks].join(':'), chose)).join('/');

export function parseMoves(text: string): Move[] {
  return (text === '' ? [] : text.split('/')).map((move) => {
    const [indexed, chose] = move.split('@');
    const [action, ...picks] = indexed.split(':');
    return { action: decode(action), picks: picks.map(Number), ...(chose && { chose }) };
  });
}

export function formatPlace({ initial, start, moves, at, show, loop }: Place): string {
  const fields = [
    (initial > 0 || start !== undefined) && `from=${labelled(String(initial), start)}`,
    moves.length > 0 && `path=${formatMoves(moves)}`,
    at < moves.length && `at=${at}`,
    loop !== undefined && `loop=${loop}`,
    show !== undefined && `show=${encode(show)}`,
  ];
  return fields.filter(Boolean).join('&');
}

export function parsePlace(text: string): Place {
  const fields = new Map(text.split('&').map((field) => field.split('=', 2) as [string, string]));
  const moves = parseMoves(fields.get('path') ?? '');
  const at = Math.min(count(fields.get('at')) ?? moves.length, moves.length);
  const [initial, start] = (fields.get('from') ?? '').split('@');
  const [show, loop] = [fields.get('show'), count(fields.get('loop'))];
  return {
    initial: count(initial) ?? 0,
    ...(start && { start }),
    moves,
    at,
    ...(show && { show: decode(show) }),
    ...(loop !== undefined && loop <= moves.length && { loop }),
  };
}

/** Takes more moves after the first `at`. The moves ahead are kept if these follow them. */
export function extend(place: Place, at: number, more: readonly Move[]): Place {
  const end = at + more.length;
  if (formatMoves(place.moves.slice(at, end)) === formatMoves(more)) return { ...place, at: end };
  return { initial: place.initial, start: place.start, moves: [...place.moves.slice(0, at), ...more], at: end };
}
