// holder.ts <database> [sql]: a server that keeps a SQLite database in WAL mode, and other files, open
// between its calls. With `sql`, it only runs that, as a user would in a terminal.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

interface Database {
  exec(sql: string): void;
  prepare(sql: string): { all(): object[] };
  close(): void;
}

const [file, once] = process.argv.slice(2);
const { DatabaseSync } = createRequire(import.meta.url)('node:sqlite') as {
  DatabaseSync: new (file: string) => Database;
};
const database = file ? new DatabaseSync(file) : undefined;
database?.exec('PRAGMA journal_mode = WAL');
process.on('exit', () => database?.close());

function query(sql: string) {
  if (!/^(SELECT|PRAGMA)/.test(sql)) return (database!.exec(sql), '');
  return database!.prepare(sql).all().flatMap(Object.values).join();
}
database?.prepare('SELECT count(*) FROM sqlite_master').all();

const say = (text: string) => ({ content: [{ type: 'text' as const, text }] });
const open = new Map<string, number>();

if (once) console.log(query(once));
else
  serveStdio(() => {
    const server = new McpServer({ name: 'holder', version: '1.0.0' });
    server.registerTool('query', { inputSchema: z.object({ sql: z.string() }) }, ({ sql }) =>
      say(query(sql)),
    );
    const inputSchema = z.object({ file: z.string(), text: z.string() });
    server.registerTool('append', { inputSchema }, ({ file: name, text }) => {
      if (!open.has(name)) open.set(name, fs.openSync(name, 'a'));
      return say(String(fs.writeSync(open.get(name)!, text)));
    });
    return server;
  });
