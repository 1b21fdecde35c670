import assert from 'node:assert/strict';
import axe from 'axe-core';
import { until } from '../scratch.ts';
import type { Workbench } from './workbench.ts';

export async function resizePanel(editor: Workbench, width: number) {
  const { x } = (await editor.page.locator('.part.sidebar').boundingBox())!;
  await editor.drag('.monaco-sash.vertical', { x: x + width });
  await until(
    async () =>
      Math.abs((await editor.chat.locator('body').evaluate(() => innerWidth)) - width) < 6,
  );
}

/** Takes a screenshot, and fails on a serious fault of accessibility or on an overflow. */
export async function auditPanel(editor: Workbench, name: string) {
  await editor.screenshot(name);
  // The page is transparent, and axe cannot see what is behind its frame.
  const behind = await editor.page
    .locator('.part.sidebar')
    .evaluate((it) => getComputedStyle(it).backgroundColor);
  await editor.chat
    .locator('body')
    .evaluate((it, colour) => (it.style.background = colour), behind);
  const body = editor.chat.locator('body');
  if (!(await body.evaluate(() => 'axe' in window)))
    await body.evaluate((_, source) => void (0, eval)(source), axe.source);
  // Every rule still runs, but axe does not describe each element that passes.
  const { violations } = await body.evaluate(() =>
    (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ['violations'] }),
  );
  const grave = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  assert.deepEqual(
    grave.flatMap(({ id, nodes }) =>
      nodes.map(
        ({ html, failureSummary }) =>
          `${id}: ${html.slice(0, 80)} ${failureSummary?.split('\n')[1] ?? ''}`,
      ),
    ),
    [],
  );
  const overflows = await editor.chat
    .locator('html, main')
    .evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).length);
  assert.equal(overflows, 0);
}
