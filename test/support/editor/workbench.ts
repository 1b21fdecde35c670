// The installed extension as a person sees it.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import type { Locator, Page } from 'playwright-core';
import { ROOT } from '../../../scripts/processes.ts';
import { TOOLS } from '../../../scripts/programs.ts';
import type { Entry } from '../../../src/core/chat/events.ts';
import { Log } from '../../../src/core/chat/log/log.ts';
import { CLAUDE, KEY } from '../models/anthropic.ts';
import { launchEditor, writeSettings, type Launch } from './launch.ts';
import { scratch, until, writeFiles } from '../scratch.ts';
import type { Script } from '../models/script.ts';

export class Workbench {
  readonly chat;
  readonly transcript;
  readonly input;
  readonly dialog;
  readonly picker;
  private written: string;
  private pasted = '';

  constructor(
    readonly page: Page,
    readonly profile: string,
    private settings: Record<string, unknown>,
  ) {
    this.written = this.settingsOnDisk();
    // Any later one is an app's.
    this.chat = page
      .locator('iframe.webview[src*="extensionId=rootbound.rootbound"]')
      .first()
      .contentFrame()
      .frameLocator('#active-frame');
    this.transcript = this.chat.getByRole('log');
    this.input = this.chat.locator('footer').getByRole('textbox', { name: /Message|メッセージ/ });
    this.dialog = page.locator('.monaco-dialog-box');
    this.picker = page.locator('.quick-input-widget');
  }

  async showChat() {
    await this.showView('Rootbound');
    await this.input.waitFor({ timeout: 60_000 });
  }

  async showView(name: string) {
    const tab = this.page.locator(`.activitybar [role=tab]:has([aria-label^="${name}"])`);
    if ((await tab.getAttribute('aria-selected', { timeout: 60_000 })) !== 'true')
      await tab.click();
  }

  /**
   * Waits for the folders of a .code-workspace file. When code-server reads a new one just as it reads
   * its empty cache of that file, the window never gets them, and the Explorer says so.
   */
  async awaitFolders() {
    const sidebar = this.page.locator('.part.sidebar');
    await until(async () => {
      await this.showView('Explorer');
      if (await sidebar.getByText('You have not yet added a folder').isVisible())
        await this.page.reload();
      return sidebar.locator('.explorer-folders-view [role=treeitem]').first().isVisible();
    }, 120_000);
  }

  command(title: string) {
    return this.quickOpen(`>${title}`, title);
  }

  /** Opens the list again when a focus that comes late, such as the panel's, has closed it. */
  private async quickOpen(text: string, label: string) {
    const attempt = async () => {
      // Keys that are pressed inside the webview reach the workbench only after a delay.
      await this.page.locator('.part.statusbar').focus();
      await this.page.keyboard.press('F1');
      await this.picker.locator('input[type=text]').fill(text, { timeout: 2000 });
      await this.row(label).waitFor({ timeout: 5000 });
    };
    // The row is found and clicked in one step, since the list is drawn anew as results come in.
    const choose = () =>
      this.picker.evaluate((picker, label) => {
        // As for `row`, the label may be only the highlighted part of a name.
        const names = picker.querySelectorAll<HTMLElement>('.label-name, .label-name *');
        const name = [...names].find((it) => it.textContent === label && it.checkVisibility());
        name?.click();
        return name !== undefined;
      }, label);
    await until(() => attempt().then(choose, () => false), 40_000);
  }

  async reload() {
    const loaded = this.page.waitForEvent('load');
    await this.command('Developer: Reload Window');
    await loaded;
    await this.showChat();
  }

  /** Reloads, because code-server does not watch the user's settings file. */
  async configure(changes: object) {
    await this.write(changes);
    await this.reload();
  }

  /** Needs no reload, because the editor reads its settings again when it saves them itself. */
  async useLanguage(language: string, others: object = {}) {
    if ((this.settings['rootbound.language'] ?? 'en') === language) return;
    await this.write({ 'rootbound.language': language, ...others });
    await this.openSettings();
    for (const key of ['Space', 'ControlOrMeta+S']) await this.page.keyboard.press(key);
    const name = language === 'ja' ? 'メッセージ' : 'Message';
    await this.chat.locator('footer').getByRole('textbox', { name }).waitFor();
    // The settings open in a modal editor, which Escape closes.
    await this.page.keyboard.press('Escape');
    await this.tidy();
  }

  async openSettings() {
    await this.command('Preferences: Open User Settings (JSON)');
    await this.shows('workbench.startupEditor');
    await this.page.locator('.monaco-editor.focused').waitFor();
  }

  /** The editor notices a setting of `machine` scope by itself, a little later. Wait for its effect. */
  async write(changes: object) {
    this.settings = { ...this.settings, ...changes };
    await writeSettings(this.profile, this.settings);
    this.written = this.settingsOnDisk();
  }

  /** Puts away the editors, notifications and typed text that an earlier test has left. */
  async tidy() {
    await this.closeEditors();
    if (await this.page.locator('.notification-toast').count())
      await this.command('Notifications: Clear All Notifications');
    await this.input.fill('');
  }

  /** Waits until they are closed, because that moves the focus. */
  async closeEditors() {
    const group = this.page.locator('.editor-group-container:not(.empty)').first();
    if (await group.count()) await this.command('View: Close All Editors');
    await group.waitFor({ state: 'detached' });
  }

  /** Takes back the settings that were saved in the editor. It reloads only if there are any. */
  async restoreSettings() {
    if (this.settingsOnDisk() !== this.written) await this.configure({});
  }

  /** Only Rootbound's own count, since the editor rewrites settings that it has renamed. */
  private settingsOnDisk() {
    const entries = ['User', 'Machine'].flatMap((scope) => {
      const text = fs.readFileSync(path.join(this.profile, 'data', scope, 'settings.json'), 'utf8');
      return Object.entries(parse(text) as object);
    });
    return JSON.stringify(entries.filter(([key]) => key.startsWith('rootbound.')));
  }

  /** The command ends by moving the focus to the panel, and a key pressed on its way is lost. */
  async newChat() {
    await this.page.locator('.part.statusbar').focus();
    await this.paneAction('Chat', 'New Chat');
    await until(() => this.page.evaluate(() => document.activeElement?.matches('iframe.webview')));
    await this.chat.locator('.welcome').waitFor();
  }

  /** A view's buttons show only while the pointer is over it. */
  async paneAction(view: string, name: string) {
    const header = this.page.locator('.pane-header').filter({ hasText: view });
    await header.hover();
    await header.getByRole('button', { name }).click();
  }

  async drag(sash: string, to: { x?: number; y?: number }) {
    const handle = this.page.locator(`${sash}:not(.disabled)`).first();
    await handle.hover();
    const { x, y } = { ...(await handle.boundingBox())!, ...to };
    await this.page.mouse.down();
    await this.page.mouse.move(x, y, { steps: 3 });
    await this.page.mouse.up();
  }

  /** A row of the Servers view. */
  node(text: string | RegExp) {
    return this.page.locator('.part.sidebar .monaco-list-row').filter({ hasText: text }).first();
  }

  /**
   * The Servers view lags behind its servers, a menu is that of the row as it was drawn, and a command
   * loses a row that is being drawn anew. So give a locator that names the server's last state.
   */
  async menu(row: Locator, item: string) {
    await row.click({ button: 'right' });
    const entry = this.page.getByRole('menuitem', { name: item });
    // A menu ignores a click that comes right after it opened.
    await entry.click({ delay: 200 });
  }

  async openFile(name: string) {
    await this.quickOpen(name, name);
    await this.page.locator('.tab.active').filter({ hasText: name }).waitFor();
    await this.page.locator('.part.editor .monaco-editor.focused').waitFor();
  }

  /** Pastes into the message box until something new has been copied, and gives that. */
  async clipboard() {
    this.pasted = await until(async () => {
      await this.input.fill('');
      await this.input.press('ControlOrMeta+V');
      const text = await this.input.inputValue();
      return text === this.pasted ? undefined : text;
    }).finally(() => this.input.fill(''));
    return this.pasted;
  }

  /** Adds a chat to the workspace's, of which there must be one already. */
  store(title: string, entries: Entry[]) {
    Log.create(path.dirname(this.fileNamed('shown.v1')!), entries).append({
      type: 'title',
      text: title,
    });
  }

  /** The text of a file in the extension's storage. */
  stored(name: string) {
    const file = this.fileNamed(name);
    return file && fs.readFileSync(file, 'utf8');
  }

  private fileNamed(name: string) {
    return this.storedPaths().find((file) => path.basename(file) === name);
  }

  /** Everything in the extensions' storage, where a folder can go away while it is being listed. */
  storedPaths(folder = path.join(this.profile, 'data/User/globalStorage')): string[] {
    try {
      return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
        const file = path.join(folder, entry.name);
        return [file, ...(entry.isDirectory() ? this.storedPaths(file) : [])];
      });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
      throw error;
    }
  }

  notified(text: string) {
    return this.page.locator('.notifications-toasts').getByText(text).first().waitFor();
  }

  /** Waits for text in the editor area. */
  shows(text: string) {
    return this.page
      .locator('.part.editor .view-lines')
      .filter({ hasText: text })
      .first()
      .waitFor();
  }

  async send(text: string) {
    await this.idle();
    await this.input.fill(text);
    await this.input.press('Enter');
    await until(async () => (await this.input.inputValue()) === '');
  }

  idle() {
    return this.chat
      .locator('footer')
      .getByRole('button', { name: /^(Send|送信)$/ })
      .waitFor();
  }

  /**
   * Waits for the turn to end and for its open rows to load. Until then the conversation moves, and
   * a click is lost if its target moves between the press and the release.
   */
  async settled() {
    await this.idle();
    await this.loaded();
  }

  loaded(placeholder = 'Loading…') {
    return this.transcript
      .getByText(placeholder, { exact: true })
      .first()
      .waitFor({ state: 'detached' });
  }

  button(name: string) {
    return this.chat.getByRole('button', { name, exact: true });
  }

  /** Waits for text in the conversation. */
  sees(text: string | RegExp) {
    return this.transcript.getByText(text).last().waitFor();
  }

  /** Presses a button of the dialog that shows `text`, and gives all that it said. */
  async answer(text: string, button: string) {
    const dialog = this.dialog.filter({ hasText: text });
    const said = await dialog.innerText();
    await dialog.getByRole('button', { name: button, exact: true }).click();
    return said;
  }

  row(label: string): Locator {
    const name = this.page.locator('.label-name').getByText(label, { exact: true });
    return this.picker.locator('.quick-input-list .monaco-list-row').filter({ has: name }).first();
  }

  pick(label: string) {
    return this.row(label).click();
  }

  /** Picks from a list that is too long to show all of its rows. */
  async search(label: string) {
    await this.picker.locator('.quick-input-list .monaco-list-row').first().waitFor();
    await this.picker.locator('.quick-input-box input').fill(label);
    await this.pick(label);
  }

  /** Waits for the quick input whose title has this text. */
  step(title: string) {
    return this.picker.locator('.quick-input-title').filter({ hasText: title }).waitFor();
  }

  async type(text: string) {
    const box = this.picker.locator('.quick-input-box input');
    await box.fill(text);
    await box.press('Enter');
  }

  async screenshot(name: string) {
    await this.page.screenshot({
      path: path.join(TOOLS, 'screenshots', `${name.replace(/\W+/g, '-')}.png`),
    });
  }
}

export async function openWorkbench(launch: Launch) {
  const { page, profile } = await launchEditor(launch);
  page.setDefaultTimeout(20_000);
  const workbench = new Workbench(page, profile, { ...launch.settings });
  if (process.platform === 'win32')
    await page.addLocatorHandler(
      workbench.dialog.getByRole('button', { name: 'Start Unconfined' }),
      (button) => button.click(),
    );
  if (path.extname(launch.open) === '.code-workspace') await workbench.awaitFolders();
  await workbench.showChat();
  return workbench;
}

/** An editor whose model is the scripted Claude. */
export function openWithClaude(model: Script, launch: Launch) {
  return openWorkbench({
    env: { ANTHROPIC_API_KEY: KEY },
    ...launch,
    settings: {
      'rootbound.model': `anthropic/${CLAUDE}`,
      'rootbound.anthropic.baseUrl': model.url,
      ...launch.settings,
    },
  });
}

/** Leaves a picture of each failure in .tools/screenshots. */
export function screenshotFailures(workbench: () => Workbench | undefined) {
  afterEach(async function () {
    if (this.currentTest?.state === 'failed')
      await workbench()?.screenshot(`failed ${this.currentTest.title}`);
  });
}

/** A copy of examples/ whose weather server is at `weatherUrl`. */
export function copyExamples(weatherUrl: string) {
  const parent = scratch({
    'secret.txt': 'the launch codes',
    'package.json': '{ "type": "module" }',
  });
  const folder = path.join(parent, 'examples');
  fs.cpSync(path.join(ROOT, 'examples'), folder, { recursive: true });
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(parent, 'node_modules'), 'junction');
  const config = fs.readFileSync(path.join(folder, '.vscode/mcp.json'), 'utf8');
  writeFiles(folder, { '.vscode/mcp.json': config.replace(/http:\S+\/mcp/, weatherUrl) });
  return folder;
}
