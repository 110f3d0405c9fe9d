import { drag } from "gestures";

const COLOURS = { k: "black", b: "blue", o: "orange", r: "red" };

const inWords = (name) => (name === "j" ? "joker" : `${COLOURS[name[0]]} ${name.slice(1)}`);

// Each colour also has a sign of its own, under the number.
const Tile = {
  props: { tile: Object, chosen: Boolean },
  methods: { inWords },
  template: `
    <button class="tile" :class="{ new: tile.is_new }" :data-colour="tile.name[0]" :data-tile="tile.name"
            :aria-label="inWords(tile.name) + (tile.is_new ? ', new' : '')" :aria-pressed="chosen">
      <q-icon v-if="tile.name === 'j'" name="mood" />
      <template v-else>{{ tile.name.slice(1) }}<i /></template>
    </button>`,
};

export default {
  components: { Tile },
  props: {
    rack: { type: Array, default: () => [] },
    table: { type: Array, default: () => [] },
    box: Array,
    editable: Boolean,
  },
  emits: ["move"],
  // Each chosen tile is its place and its index there, as JSON.
  data: () => ({ chosen: [] }),
  computed: {
    contents() {
      return JSON.stringify([this.rack, this.table]);
    },
    areas() {
      const sets = this.table.map((tiles, place) => ({ place, tiles, name: `set ${place + 1}` }));
      const fresh = this.editable ? [{ place: "new", tiles: [], name: "a new set" }] : [];
      const boxed = this.box.map((name) => ({ name }));
      return [
        { kind: "felt", title: "Table", groups: [...sets, ...fresh] },
        { kind: "rack", title: "Your rack", groups: [{ place: "rack", tiles: this.rack, name: "the rack" }] },
        boxed.length && { kind: "box", title: "The box", groups: [{ place: "box", tiles: boxed, name: "the box" }] },
      ].filter(Boolean);
    },
  },
  watch: {
    contents() {
      this.chosen = [];
    },
  },
  methods: {
    key: (place, index) => JSON.stringify([place, index]),
    toggle(key) {
      if (!this.editable) return;
      this.chosen = this.chosen.includes(key) ? this.chosen.filter((one) => one !== key) : [...this.chosen, key];
    },
    put(target, keys = this.chosen) {
      if (keys.length) this.$emit("move", { sources: keys.map((key) => JSON.parse(key)), target });
      this.chosen = [];
    },
    lift(event, key) {
      if (!this.editable) return;
      drag(event, (element) => {
        const place = element.closest("[data-place]")?.dataset.place;
        if (place) this.put(JSON.parse(place), this.chosen.includes(key) ? this.chosen : [key]);
      });
    },
    press(event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const buttons = [...this.$el.querySelectorAll("button")];
      if (step) buttons[buttons.indexOf(event.target) + step]?.focus();
      else if (event.key === "Escape") this.chosen = [];
    },
  },
  template: `
    <div class="tiles" :class="{ editable, choosing: chosen.length }" @keydown="press">
      <div v-for="area in areas" :class="area.kind" role="group" :aria-label="area.title"
           :data-place="JSON.stringify(area.kind === 'felt' ? 'new' : area.kind)">
        <span class="caption" aria-hidden="true">{{ area.title }}</span>
        <div v-for="{ place, tiles, name } in area.groups" :key="place" class="set" role="group" :aria-label="name"
             :data-place="JSON.stringify(place)">
          <Tile v-for="(tile, index) in tiles" :tile="tile" :tabindex="index ? -1 : 0"
                :chosen="chosen.includes(key(place, index))"
                @click="toggle(key(place, index))" @pointerdown="lift($event, key(place, index))" />
          <button v-if="editable" class="slot" :class="{ wide: place === 'new' }" :aria-label="'Put in ' + name"
                  :aria-disabled="!chosen.length" @click="put(place)">{{ place === "new" ? "New set" : "+" }}</button>
        </div>
      </div>
    </div>`,
};
