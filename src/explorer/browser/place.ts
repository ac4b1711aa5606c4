// A place in the explorer, and its spelling after the # of a URL. The server uses this file too.

/** One transition: an action, and the index taken at each `choose`. */
export interface Move {
  action: string;
  picks: number[];
}

export interface Place {
  /** An index into the model's initial states. */
  initial: number;
  moves: Move[];
  /** How many of the moves are taken. The rest lie ahead. */
  at: number;
  /** The finding whose trace this is. */
  show?: string;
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

export const formatMoves = (moves: readonly Move[]): string =>
  moves.map(({ action, picks }) => [encode(action), ...picks].join(':')).join('/');

export function parseMoves(text: string): Move[] {
  return (text === '' ? [] : text.split('/')).map((move) => {
    const [action, ...picks] = move.split(':');
    return { action: decode(action), picks: picks.map(Number) };
  });
}

export function formatPlace({ initial, moves, at, show }: Place): string {
  const fields = [
    initial > 0 && `from=${initial}`,
    moves.length > 0 && `path=${formatMoves(moves)}`,
    at < moves.length && `at=${at}`,
    show !== undefined && `show=${encode(show)}`,
  ];
  return fields.filter(Boolean).join('&');
}

export function parsePlace(text: string): Place {
  const fields = new Map(text.split('&').map((field) => field.split('=', 2) as [string, string]));
  const moves = parseMoves(fields.get('path') ?? '');
  const at = Math.min(count(fields.get('at')) ?? moves.length, moves.length);
  const show = fields.get('show');
  return { initial: count(fields.get('from')) ?? 0, moves, at, ...(show && { show: decode(show) }) };
}

/** Takes more moves after the first `at`. The moves ahead are kept if these follow them. */
export function extend(place: Place, at: number, more: readonly Move[]): Place {
  const end = at + more.length;
  if (formatMoves(place.moves.slice(at, end)) === formatMoves(more)) return { ...place, at: end };
  return { initial: place.initial, moves: [...place.moves.slice(0, at), ...more], at: end };
}
