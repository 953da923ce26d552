export function quantile(samples: number[], share: number): number {
  return (
    samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * share))] ?? Number.NaN
  );
}

export const median = (samples: number[]): number => quantile(samples, 0.5);

/** The median milliseconds of each piece of work. They take turns, so that a busy machine slows all alike. */
export async function interleaved<Name extends string>(
  work: Record<Name, () => unknown>,
  rounds = 30,
  warmUp = 3,
): Promise<Record<Name, number>> {
  const names = Object.keys(work) as Name[];
  const samples = names.map((): number[] => []);
  for (let round = -warmUp; round < rounds; round++) {
    for (const [index, name] of names.entries()) {
      const started = performance.now();
      await work[name]();
      if (round >= 0) samples[index]?.push(performance.now() - started);
    }
  }
  return Object.fromEntries(names.map((name, index) => [name, median(samples[index] ?? [])])) as Record<Name, number>;
}

/** One line of the results. With a target, it says whether that was met. */
export function report(
  what: string,
  value: number,
  unit: string,
  target: { atMost?: number; atLeast?: number } = {},
): void {
  const { atMost, atLeast } = target;
  const met = value <= (atMost ?? value) && value >= (atLeast ?? value);
  const goal = atMost === undefined ? atLeast !== undefined && `at least ${atLeast}` : `at most ${atMost}`;
  const figure = value >= 100 ? value.toFixed(0) : value.toPrecision(3);
  console.log(
    `  ${what.padEnd(72)} ${figure.padStart(8)} ${unit.padEnd(4)}${goal ? ` ${met ? "met" : "MISSED"} (${goal})` : ""}`,
  );
}
