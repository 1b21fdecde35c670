import fs from 'node:fs';
import path from 'node:path';
import { startHost } from '../support/host.ts';
import { cleanUp, scratch } from '../support/scratch.ts';
import { everything } from '../support/servers/entries.ts';
import { alternately, ratio, timed } from './figures.ts';

export async function starts() {
  const confinement = await confined();
  await cleanUp();
  return [confinement, ...(await known())];
}

async function confined() {
  const hosts = [
    await startHost({ servers: { everything: { ...everything, access: { network: false } } } }),
    await startHost({ servers: { everything: { ...everything, access: 'unconfined' } } }),
  ];
  const [inside = [], outside = []] = await alternately(
    15,
    hosts.map(
      ({ servers }) =>
        () =>
          timed(() => servers.ready('everything')).finally(() => servers.reset()),
    ),
  );
  return ratio('A confined start, against an unconfined one', inside, outside, 'ms', [
    'at most',
    1.1,
  ]);
}

/** From Send until the model has the request, with every server stopped and known from an earlier run. */
async function known() {
  const folder = scratch();
  const flag = path.join(folder, 'hang');
  const script = `if (fs.existsSync(${JSON.stringify(flag)})) setInterval(() => {}, 1000); else import(process.argv[1])`;
  const servers = Object.fromEntries(
    Array.from({ length: 10 }, (_, n) => [
      `s${n}`,
      n > 0 ? everything : { ...everything, args: ['-e', script, ...everything.args] },
    ]),
  );
  const [ten, none] = [await startHost({ servers, folders: [folder] }), await startHost()];
  await ten.servers.startAll();
  const wait = (host: typeof ten, hangs: boolean) => async () => {
    await host.servers.reset();
    host.openChats.startNew();
    if (hangs) fs.writeFileSync(flag, '');
    const began = performance.now();
    let waited = NaN;
    await host.turn(() => {
      waited = performance.now() - began;
      if (host === ten && !ten.servers.all.every(({ listing }) => listing))
        throw new Error('A known server is missing.');
      return { text: 'Hello.' };
    });
    await host.servers.reset();
    fs.rmSync(flag, { force: true });
    return waited;
  };
  const [hanging = [], healthy = [], alone = []] = await alternately(11, [
    wait(ten, true),
    wait(ten, false),
    wait(none, false),
  ]);
  return [
    ratio(
      'First request with ten known servers, one hanging, against none hanging',
      hanging,
      healthy,
      'ms',
      ['at most', 1.5],
    ),
    ratio('The same, against no servers at all', hanging, alone, 'ms'),
  ];
}
