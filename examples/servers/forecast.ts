// The US National Weather Service API: https://www.weather.gov/documentation/services-web-api
import * as z from 'zod';

const API = process.env.NWS_API_URL ?? 'https://api.weather.gov';

const point = z.object({ properties: z.object({ forecast: z.url().nullish() }) });

const period = z.object({
  name: z.string(),
  detailedForecast: z.string(),
  // The plain number is deprecated in favour of a value with its unit, and either may come.
  temperature: z
    .union([z.number(), z.object({ value: z.number().nullable(), unitCode: z.string() })])
    .nullable(),
  temperatureUnit: z.string().nullish(),
});
const forecast = z.object({ properties: z.object({ periods: z.array(period) }) });

const problem = z.object({ detail: z.string() }).catch({ detail: 'no reason given' });

/** The next four half-days. A point first has to be turned into its forecast's address. */
export async function forecastAt(latitude: number, longitude: number): Promise<string> {
  // The API takes at most four decimal places.
  const place = [latitude, longitude].map((degrees) => Number(degrees.toFixed(4))).join(',');
  const address = point.parse(await get(`${API}/points/${place}`)).properties.forecast;
  if (!address) throw new Error(`The National Weather Service has no forecast for ${place}.`);

  const { periods } = forecast.parse(await get(address)).properties;
  return periods
    .slice(0, 4)
    .map((period) => `${period.name}: ${temperatureOf(period)}${period.detailedForecast}`)
    .join('\n');
}

function temperatureOf({ temperature, temperatureUnit }: z.infer<typeof period>): string {
  const plain = typeof temperature === 'number';
  const degrees = plain ? temperature : temperature?.value;
  if (typeof degrees !== 'number') return '';
  const unit = plain ? temperatureUnit : temperature?.unitCode;
  const celsius = unit?.endsWith('C') ? degrees : ((degrees - 32) * 5) / 9;
  return `${Math.round(celsius)}°C (${Math.round((celsius * 9) / 5 + 32)}°F). `;
}

async function get(url: string): Promise<unknown> {
  const response = await fetch(url, {
    // A request without a User-Agent is refused.
    headers: { 'user-agent': 'rootbound-weather-example/1.0', accept: 'application/geo+json' },
    signal: AbortSignal.timeout(20_000),
  }).catch((error: unknown) => {
    throw new Error(
      `Cannot reach the National Weather Service: ${String((error as Error).cause ?? error)}`,
    );
  });
  if (response.ok) return response.json();

  const { detail } = problem.parse(await response.json().catch(() => undefined));
  const hint = response.status === 404 ? ' It covers only the United States.' : '';
  throw new Error(
    `The National Weather Service answered HTTP ${response.status} (${detail}).${hint}`,
  );
}
