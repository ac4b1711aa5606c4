// The mock target with the memory that real routers keep by local port.
import { altered } from '../router-suite/support.js';

/** `change` sees each socket as it opens, with the first that had its port, and may open another in its place. */
function remembering(target, change) {
  const firsts = new Map();
  const open = (path, options) => {
    const key = `${options.protocol} ${options.localPort ?? `any ${firsts.size}`}`;
    if (!firsts.has(key)) firsts.set(key, { path, ...options });
    const opening = change({ path, ...options }, firsts.get(key));
    return target.client(opening.path).open(opening);
  };
  return altered(target, {
    client: (path = target.applications[0]) => ({ ...target.client(path), open: (options) => open(path, options) }),
  });
}

/** It takes a port's socket for one of the application that had the port first. */
export const withPortOwners = (target) => remembering(target, (opening, { path }) => ({ ...opening, path }));

/** It delivers a connected socket's payloads to where the first on its port sent. */
export const withStaleDestinations = (target) =>
  remembering(target, (opening, first) => ({ ...opening, to: first.to }));
