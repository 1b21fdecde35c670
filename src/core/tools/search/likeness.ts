/** Returns a measure of how much a text is like `wanted`: the Dice coefficient, from 0 to 1. */
export function likenessTo(wanted: string): (text: string) => number {
  const sought = pairsIn(wanted);
  return (text) => {
    const pairs = pairsIn(text);
    const shared = [...pairs].filter((pair) => sought.has(pair)).length;
    return (2 * shared) / (sought.size + pairs.size);
  };
}

function pairsIn(text: string): Set<string> {
  const padded = ` ${text} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}
