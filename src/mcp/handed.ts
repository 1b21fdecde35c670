import type { Launch } from './launch.ts';

const SECRET_NAME =
  /(^|[^a-z])(token|(api|access|secret|private)?key|secret|pass(word|wd|phrase)?|pwd|pat|credentials?|auth(orization)?|cookie)$/;
/** Switches, counts and the places where secrets are kept. */
const NO_SECRET = /^(true|false|none|\d{1,7}|.{0,5}|([~.]{0,2}\/[\w.-]+){2,}|[A-Z]:\\.*)$/i;

/** The secrets among what a server is handed, known by the names that they go under. */
export function secretsIn(launch: Launch): string[] {
  const named: [string, string][] =
    launch.type === 'stdio'
      ? [
          ...Object.entries(launch.env),
          ...launch.args.map((arg, index): [string, string] => {
            const [, name, value = arg] = /^([\w-]+)[=:] ?(?!\/\/)(.*)/s.exec(arg) ?? [];
            return [name ?? /^--.*/.exec(launch.args[index - 1] ?? '')?.[0] ?? '', value];
          }),
        ]
      : [
          ...Object.entries(launch.headers),
          ['', launch.url],
          ['secret', launch.oauth?.clientSecret ?? ''],
        ];
  return named
    .flatMap((pair): [string, string][] => {
      const url = URL.parse(pair[1]);
      return url?.host ? [pair, ['password', url.password], ...url.searchParams] : [pair];
    })
    .filter(([name]) => SECRET_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase()))
    .map(([, value]) => value.trim().replace(/^(Bearer|Basic|token) +/i, ''))
    .filter((value) => !NO_SECRET.test(value));
}
