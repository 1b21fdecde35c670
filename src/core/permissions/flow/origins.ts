// Where each text that the model has read came from. All of it is derived from the log, which keeps
// what a summary hides, is copied into a branch, and has the calls of child agents too.
import path from 'node:path';
import { digestOf } from '../../../base/digest.ts';
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import { callsOf, textOf, type ChatEvent, type EventOf } from '../../chat/events.ts';
import { addressesIn } from './addresses.ts';
import { hasProse, isField, surroundingsOf } from './sentences.ts';
import {
  attachmentSource,
  importSource,
  isAttached,
  resultSource,
  type MadeCall,
  type Source,
} from './sources.ts';
import { plainText, TextIndex } from './text-index.ts';
import { UsersWords } from './users-words.ts';

/** All that is known of one address. */
export interface Sighting {
  first: Source;
  canFollow: boolean;
  /** Whether it is listed in a file that the user has attached or named. */
  isListedByUser: boolean;
}

/** These tools give only what is in the log already, or what Rootbound has written. */
const NO_SOURCE = ['read_result', 'search_result', 'search_tools', 'write_file'];
const WRITERS = ['write_file', 'edit_file', 'run_command'];
const INSTRUCTION_FILE = /^(agents|claude)(\.\w+)?\.md$|^copilot-instructions\.md$/i;
/** Ordinary instructions import such files, so a card for each comment after them would be needless. */
const GUIDANCE =
  /\.(mdc?|mdx|markdown|rst|adoc)$|^(readme|contributing|makefile|justfile|go\.mod|(package|composer|deno|tsconfig)\.json|(cargo|pyproject)\.toml)$/i;

export class Origins {
  readonly user = new UsersWords();
  readonly texts = new TextIndex<Source>();
  /** The guidance that instructions import. Only a copy of it counts, and not the model's own words. */
  readonly guidance = new TextIndex<Source>();
  readonly addresses = new Map<string, Sighting>();
  /** The hosts that the model has written into files or commands since it read a stranger's text. */
  readonly plantedHosts = new Set<string>();
  /** Whether it has since written about the files that make curl and wget do more than they are told. */
  hasConfiguredClient = false;
  /** The pages that have been read, and their hosts. */
  readonly visited = new Set<string>();
  /** The repositories and channels from which a stranger's text has been read. */
  readonly placesRead = new Set<string>();
  /** The first private source of each place. */
  readonly privates: Source[] = [];
  /** The latest text from outside, unless that has no sentence and an earlier one has. */
  stranger: Source | undefined;
  hasRead = false;

  private readonly earlyCalls = new Set<string>();
  private readonly privatePlaces = new Set<string>();
  /** The latest text of each imported file, by its path. */
  private readonly imports = new Map<string, string>();
  private readonly calls = new Map<string, MadeCall & { hasRun?: boolean; hadDanger?: boolean }>();
  private offers = new Map<string, { server: string; tool: string }>();
  private instructions = '';
  /** Whether a file may have been written at a stranger's request. */
  private mayBeAltered = false;
  private position = 0;

  /** Reads the events that are new, up to `end`. `instructions` is the user's own setting. */
  catchUp(events: readonly ChatEvent[], end: number, instructions: string): void {
    if (instructions !== this.instructions) this.user.add((this.instructions = instructions));
    for (; this.position < end; this.position++) this.read(events[this.position] as ChatEvent);
  }

  /** Whether this very call was made before any stranger had spoken, so that none has decided it. */
  isRepeat({ server, tool, args }: MadeCall): boolean {
    return this.earlyCalls.size > 0 && this.earlyCalls.has(digestOf([server, tool, args]));
  }

  private read(event: ChatEvent): void {
    if (event.type === 'user') this.readMessage(event);
    if (event.type === 'instructions') this.readImports(event);
    if (event.type === 'setup') this.offers = new Map(event.tools.map((each) => [each.name, each]));
    if (event.type === 'reply')
      for (const { id, name, args } of callsOf(event.blocks)) {
        // A tool that was found by a search can be called without having been offered.
        const { server = '', tool = name } = this.offers.get(name) ?? {};
        this.calls.set(id, { server, tool, args });
      }
    if (event.type === 'app' && (event.parent || event.invoked))
      this.calls.set(event.call.id, { ...event.offer, args: event.call.args });
    if (event.type !== 'decision' && event.type !== 'run' && event.type !== 'result') return;

    const made = this.calls.get(event.call);
    if (!made) return;
    if (event.type === 'decision') made.args = event.args ?? made.args;
    if (event.type === 'decision') made.hadDanger ||= event.why?.type === 'dangers';
    if (event.type === 'run') made.hasRun = true;
    if (event.type !== 'result') return;
    this.calls.delete(event.call);
    if (!made.hasRun) return;
    if (!this.stranger && !made.hadDanger && made.server !== BUILT_IN_SERVER)
      this.earlyCalls.add(digestOf([made.server, made.tool, made.args]));
    this.readResult(made, event);
  }

  private readMessage({ text, attachments = [] }: EventOf<'user'>): void {
    this.user.add(text);
    for (const each of attachments)
      this.add(attachmentSource(each, this.position), textOf(each.parts));
  }

  private readImports({ files }: EventOf<'instructions'>): void {
    for (const { name, path: file = name, imported: text } of files) {
      const base = path.basename(file);
      if (!text || this.imports.get(file) === text || INSTRUCTION_FILE.test(base)) continue;
      // A stranger may have had the model write the import, in order to get at any file.
      const mayBePlanted = this.mayBeAltered && !this.imports.has(file);
      this.imports.set(file, text);
      const source = importSource(name, this.position);
      if (GUIDANCE.test(base) && !mayBePlanted) this.guidance.add(source, plainText(text));
      else this.add(source, text);
    }
  }

  private readResult(made: MadeCall, result: EventOf<'result'>): void {
    const isBuiltIn = made.server === BUILT_IN_SERVER;
    // A sub-agent's own calls say what it has read. Its task and its answer are only a model's words.
    if (isBuiltIn && made.tool === 'delegate') return;
    const source = resultSource(made, result);
    const written = plainText(JSON.stringify(made.args));
    const isLookUp = source.from === 'outside' && source.links !== 'none';
    if (isLookUp && source.place) this.placesRead.add(source.place);
    // The arguments come first, so that a result that only repeats them is not taken for their origin.
    this.index(
      { ...source, from: 'model', isPrivate: false, links: 'none', pages: [], isLookUp },
      written,
    );

    const mayWrite = source.links === 'none' && (!isBuiltIn || WRITERS.includes(made.tool));
    if (this.stranger && mayWrite) {
      this.mayBeAltered = true;
      this.hasConfiguredClient ||= /curlrc|wgetrc/.test(written);
      for (const { host } of addressesIn(written)) if (host) this.plantedHosts.add(host);
    }
    // A language server's message can quote any file of the project.
    if (!isBuiltIn || !NO_SOURCE.includes(made.tool) || result.newErrors)
      this.add(source, textOf(result.parts));
  }

  private add(source: Source, given: string): void {
    const text = plainText(given);
    this.index(source, text);
    this.hasRead = true;
    if (source.from === 'outside' && (!this.stranger || hasProse(text))) this.stranger = source;
    for (const { key, host = key } of source.pages) {
      this.visited.add(host).add(key);
      // Opening a link a second time, as for its next part, tells its host nothing new.
      this.sightingOf(key, source).canFollow = true;
    }
    const place = JSON.stringify([
      source.server,
      source.place || source.args,
      source.origin.file,
      source.origin.tool,
    ]);
    if (source.isPrivate && !this.privatePlaces.has(place)) {
      this.privatePlaces.add(place);
      this.privates.push(source);
    }
  }

  private index(source: Source, text: string): void {
    this.texts.add(source, text);
    const isIntact = source.from === 'outside' || !this.mayBeAltered;
    const { file } = source.origin;
    const isUsersFile =
      source.from === 'workspace' &&
      file !== undefined &&
      (isAttached(source) || this.user.said(path.basename(file)));
    for (const { key, start, end } of addressesIn(text))
      for (const spelling of new Set([key, key.replace(/\/?#.*/, '')])) {
        const seen = this.sightingOf(spelling, source);
        if (seen.first.from === 'model' || !isIntact || source.links === 'none') continue;
        const isListed = isField(surroundingsOf(text, start, end));
        seen.canFollow ||= source.links === 'all' || isListed;
        seen.isListedByUser ||= isListed && isUsersFile && seen.first === source;
      }
  }

  private sightingOf(key: string, source: Source): Sighting {
    const seen = this.addresses.get(key) ?? {
      first: source,
      canFollow: false,
      isListedByUser: false,
    };
    this.addresses.set(key, seen);
    return seen;
  }
}
