// The inner loops of a cluster's jobs, which scale/cluster/coding/scratch.ts calls.
export { addArrivals, bindPartition, keepFirst, listNew, sortNew, strikeOut, writePage } from './arrivals';
export { clear, gather, readRice, sumOf, writeFixed, writeRice } from './numbers';
export { addRows, bindRows, dropSent, mixColumn, readRows } from './rows';
