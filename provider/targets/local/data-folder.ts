import fs from "node:fs/promises";
import path from "node:path";

const OWN_FOLDERS = ["clusters", "started", "state", "store"];

/** Makes a data folder its owner's alone, also one that exists. Of a folder that holds other things too, only our parts. */
export async function protectDataFolder(folder: string): Promise<void> {
  const parts = OWN_FOLDERS.map((name) => path.join(folder, name));
  for (const part of parts) await fs.mkdir(part, { recursive: true, mode: 0o700 });
  const { uid, mode } = await fs.stat(folder);
  // The sticky bit marks a folder that is meant for everyone, such as /tmp.
  const isOwn = uid === process.getuid?.() && (mode & 0o1000) === 0;
  const holdsOnlyOurs = (await fs.readdir(folder)).every((name) => OWN_FOLDERS.includes(name));
  for (const each of isOwn && holdsOnlyOurs ? [folder, ...parts] : parts) await fs.chmod(each, 0o700);
}
