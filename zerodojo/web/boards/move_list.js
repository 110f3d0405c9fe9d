const STEPS = { ArrowLeft: "back", ArrowRight: "forward", Home: "start", End: "end" };
const SHIFTED_STEPS = { ...STEPS, ArrowUp: "previous", ArrowDown: "next" };
const TAKES_KEYS = "input, textarea, .q-field, [role=menu], [role=listbox], [role=dialog]";

export default {
  // A run is moves that follow one another, and its depth is that of its variation.
  props: { runs: { type: Array, default: () => [] }, current: Number },
  emits: ["pick", "step"],
  mounted() {
    addEventListener("keydown", this.press);
  },
  watch: {
    current: { handler: "reveal", flush: "post" },
  },
  methods: {
    press(event) {
      const step = (event.shiftKey ? SHIFTED_STEPS : STEPS)[event.key];
      const isOurs = step && !event.ctrlKey && !event.metaKey && !event.altKey && this.$el.offsetParent;
      if (!isOurs || event.defaultPrevented || event.target.closest?.(TAKES_KEYS)) return;
      event.preventDefault();
      this.$emit("step", step);
    },
    // `scrollIntoView` would scroll the page too, and on a phone take the board out of sight.
    reveal() {
      const move = this.$el.querySelector("[aria-current]");
      const [top, height] = [move?.offsetTop ?? 0, this.$el.clientHeight];
      if (top < this.$el.scrollTop || top + (move?.offsetHeight ?? 0) > this.$el.scrollTop + height) {
        this.$el.scrollTop = top - height / 2;
      }
    },
  },
  template: `
    <div class="move-list" role="group" aria-label="Moves" tabindex="0">
      <div v-if="!runs.length" class="note">No moves yet.</div>
      <div v-for="run in runs" class="run" :class="{ variation: run.depth }" :style="{ '--depth': run.depth }">
        <template v-for="move in run.moves" :key="move.id">
          <button type="button" tabindex="-1" :data-grade="move.grade" :title="move.grade"
                  :aria-current="move.id === current || undefined" @click="$emit('pick', move.id)">
            <small :data-side="'XO'[move.side]">{{ move.number }}</small> {{ move.name }}
          </button>
          <span v-if="move.comment" class="remark">{{ move.comment }}</span>
        </template>
      </div>
    </div>`,
};
