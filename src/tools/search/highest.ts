/** The positions of the `count` highest scores above 0, best first. Of equal scores, the earlier wins. */
export function highest(scores: ArrayLike<number>, count: number): number[] {
  const best: number[] = [];
  let floor = 0;
  function keepBest(): void {
    best.sort((a, b) => (scores[b] as number) - (scores[a] as number)).splice(count);
    floor = scores[best[count - 1] ?? -1] ?? 0;
  }
  for (let at = 0; at < scores.length; at++) {
    if ((scores[at] as number) > floor && best.push(at) >= 2 * count) keepBest();
  }
  keepBest();
  return best;
}
