from trueup.collectors.code.collect import analyse
from trueup.config.code import CodeSettings
from trueup.tables.outboxes import Outbox

BUS = """
import { Producer } from 'kafkajs';
export class Bus {
  constructor(private producer: Producer) {}
  async publish(topic: string, payload: unknown) { await this.producer.send({ topic, messages: [payload] }); }
}"""
CHAT = """
import { Bus } from './bus';
export class Chat {
  constructor(private bus: Bus) {}
  async type(id: string) {
    // trueup: ephemeral the next keystroke
    // replaces it
    await this.bus.publish('a', { id }); // => ephemeral
    await this.bus.publish('b', { id }); // => direct
    /*
     * trueup: ephemeral only a hint
     */
    await this.bus.publish('c', { id }); // => ephemeral
    // trueup: ephemeral too far away

    await this.bus.publish('d', { id }); // => direct
    /* trueup: ephemeral only this one */ await this.bus.publish('e', { id }); // => ephemeral
    await this.bus.publish('f', { id }); // => direct
  }
}"""
FILES = {"bus.ts": BUS, "chat.ts": CHAT}


def test_an_ephemeral_reason_may_run_over_lines(assert_sites):
    assert_sites(FILES)


def test_a_declared_outbox_says_why_its_sweep_is_unknown(program_of):
    program = program_of(FILES)
    wrapper = {"type": "Bus", "method": "publish", "kind": "outbox"}
    program.settings = CodeSettings.model_validate({"wrappers": [wrapper]})
    (outbox,) = (row for row in analyse(program) if isinstance(row, Outbox))
    assert "declared in the configuration" in outbox.doubt


def test_a_misspelt_wrapper_is_named(trueup, tmp_path):
    repo = tmp_path / "shop"
    repo.mkdir()
    for path, text in FILES.items():
        (repo / path).write_text(text)
    config = tmp_path / "wrappers.toml"
    wrapper = '[[code.wrappers]]\ntype = "{}"\nmethod = "publish"\nkind = "direct"\n'
    config.write_text(wrapper.format("Bus") + wrapper.format("Buss"))
    shown = trueup("scan", repo, "--config", config, "--check", "events/direct-publish").stdout
    assert "[[code.wrappers]] Buss.publish" in shown
