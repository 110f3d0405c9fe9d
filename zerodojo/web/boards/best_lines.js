export default {
  // Each line has `moves` with their `names`, and `chance` and `proven` for the side that makes its first move.
  props: { lines: { type: Array, default: () => [] }, rows: Number, side: Number, subject: Number },
  emits: ["follow", "peek"],
  // While the pointer is on a line it stays as it is, so that a click gets the move that was aimed at.
  data: () => ({ held: null }),
  watch: {
    subject() {
      this.held = null;
    },
  },
  methods: {
    peek(event, moves) {
      if (event.pointerType === "touch") return;
      this.held = moves.length ? (this.held ?? this.lines) : null;
      this.$emit("peek", { moves, subject: this.subject });
    },
    follow(moves) {
      this.held = null;
      this.$emit("follow", { moves, subject: this.subject });
    },
    verdict({ chance, proven }) {
      return proven ? ({ 100: "Win", 0: "Loss" }[chance] ?? "Draw") : `${chance}%`;
    },
  },
  template: `
    <ol class="best-lines" aria-label="Best moves" :style="{ '--rows': rows }" @pointerleave="peek($event, [])">
      <li v-for="line in held ?? lines">
        <b class="odds" :data-side="'XO'[side]">{{ verdict(line) }}</b>
        <span class="line">
          <button v-for="(name, at) in line.names" type="button" :tabindex="at ? -1 : 0"
                  @pointermove="$event.movementX && peek($event, line.moves.slice(0, at + 1))"
                  @click="follow(line.moves.slice(0, at + 1))">{{ name }}</button>
        </span>
      </li>
    </ol>`,
};
