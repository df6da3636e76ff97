import assert from "node:assert/strict";
import { taskManagerOptions } from "../../../provider/targets/task-managers";

const slot = (cpu: number, heap: number, managed = 0) => ({
  count: 1,
  size: { cpu, heapBytes: heap * 2 ** 20, managedBytes: managed * 2 ** 20, offHeapBytes: 0, external: {} },
});
const PROCESS = "taskmanager.memory.process.size";

describe("the size of TaskManagers that start on demand", () => {
  it("has a default, and leaves the user's alone", () => {
    assert.deepEqual(taskManagerOptions({}, [{ count: 4 }], "cpus"), { [PROCESS]: "2g" });
    assert.deepEqual(taskManagerOptions({ [PROCESS]: "1g" }, [{ count: 4 }], "cpus"), {});
  });

  it("holds the largest slot in each dimension", () => {
    assert.deepEqual(taskManagerOptions({}, [slot(2, 512), slot(0.5, 4096, 256)], "cpus"), {
      "taskmanager.cpu.cores": "2",
      "taskmanager.memory.task.heap.size": "4096 mb",
      "taskmanager.memory.managed.size": "256 mb",
      "taskmanager.memory.task.off-heap.size": "0 mb",
    });
  });

  it("is refused if the user's leaves too little", () => {
    // Flink gives a TaskManager of 2 GB 537.6 MB of task heap.
    taskManagerOptions({ [PROCESS]: "2 GB" }, [slot(1, 537)], "cpus");
    assert.throws(
      () => taskManagerOptions({ [PROCESS]: "2 GB" }, [slot(1, 1024)], "cpus"),
      /1024 mb of task heap where it has 538 mb/,
    );
    assert.throws(() => taskManagerOptions({ cpus: "1" }, [slot(2, 512)], "cpus"), /2 CPU where it has 1/);
  });
});
