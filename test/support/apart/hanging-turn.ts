// A process with no editor, whose turn waits at a card until the process is killed.
import { startHost } from '../host.ts';

const [home, folder = ''] = process.argv.slice(2);
const host = await startHost({ machine: { home }, folders: [folder], rules: [] });
void host.turn({ calls: [['write_file', { path: 'a.txt', content: 'A' }]] });
await host.question();
console.log('waiting');
