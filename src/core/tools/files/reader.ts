import fs from 'node:fs/promises';
import type { Secrets } from '../../secrets/secrets.ts';
import { isDocument } from '../documents/documents.ts';
import type { Query } from '../search/query.ts';
import type { Source } from './contents.ts';
import { standardEncoding } from './decode.ts';
import { NamedEncodings } from './named-encodings.ts';
import { runJob, type Outcome } from './reader-jobs.ts';
import { runOnThread } from './thread-client.ts';
import type { WorkspacePath, Workspace } from './workspace.ts';

/** A text file up to this size is read faster than the thread would start. */
const SMALL_BYTES = 100_000;

type File = Pick<WorkspacePath, 'root' | 'real'>;
type Task = { queries?: Query[]; isSmall?: boolean };

export type OpenReader = (signal: AbortSignal) => Promise<Reader>;

/** Reads and searches files by the editor's settings for encodings, with their secrets redacted. */
export class Reader {
  private readonly encodings = new Map<string, string | undefined>();

  constructor(
    private readonly workspace: Workspace,
    private readonly secrets: Secrets,
    private readonly signal: AbortSignal,
    private readonly named = new NamedEncodings(),
  ) {}

  /** With `encoding`, no other is tried. */
  async read(file: File, encoding?: string): Promise<Outcome> {
    const isSmall = !isDocument(file.real) && (await fs.stat(file.real)).size <= SMALL_BYTES;
    const source = encoding ? { real: file.real, encodings: [encoding] } : this.sourceOf(file);
    const [outcome] = (await this.run([source], { isSmall })) as [Outcome];
    return encoding ? outcome : this.orByEditor(file, outcome, { isSmall });
  }

  /** `encoding` is for the files that no other fits. */
  async search(
    files: WorkspacePath[],
    queries: Query[],
    encoding?: string,
  ): Promise<(Outcome & WorkspacePath)[]> {
    const sources = files.map((file) => this.sourceOf(file, encoding));
    const outcomes = await this.run(sources, { queries });
    return Promise.all(
      files.map(async (file, at) => ({
        ...file,
        ...(await this.orByEditor(file, outcomes[at] as Outcome, { queries })),
      })),
    );
  }

  /** Whether a file with null bytes could be read as text, although it has no byte order mark. */
  triesUtf16(root: string, encoding?: string): boolean {
    const names = [encoding, this.encodingOf(root), ...this.named.all()];
    return names.some((name) => name?.startsWith('utf-16'));
  }

  private run(sources: Source[], { queries, isSmall }: Task): Promise<Outcome[]> {
    const job = { sources, queries, secrets: this.secrets.known };
    return isSmall ? runJob(job) : runOnThread(this.workspace.readerScript, job, this.signal);
  }

  private encodingOf(root: string): string | undefined {
    if (!this.encodings.has(root))
      this.encodings.set(root, standardEncoding(this.workspace.encodingOf(root) ?? ''));
    return this.encodings.get(root);
  }

  /** UTF-8 comes first, because text in another encoding is hardly ever valid in it. */
  private sourceOf({ root, real }: File, extra?: string): Source {
    return {
      real,
      encodings: [
        ...new Set(['utf-8', extra, ...this.named.candidatesFor(real), this.encodingOf(root)]),
      ].flatMap((name) => name ?? []),
    };
  }

  /** The editor is asked last, because each decoding is a round trip to its window. */
  private async orByEditor({ root, real }: File, outcome: Outcome, task: Task): Promise<Outcome> {
    if (outcome.unread !== 'undecodable' || this.encodingOf(root)) return outcome;
    const decoded = await this.workspace
      .decode(await fs.readFile(real), real)
      .then(undefined, () => '\ufffd');
    if (decoded.includes('\ufffd') || decoded.includes('\x1b$B')) return outcome;
    return (await this.run([{ real, encodings: [], decoded }], task))[0] as Outcome;
  }
}
