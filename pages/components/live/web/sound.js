// Sounds for someone whose eyes are on the patient.

const TUNES = { saved: [880, 1320], moved: [660], refused: [220] };
const NOTE_S = 0.12;
let speaker;

// Browsers allow sound only after a press, which Start is.
function allowSound() {
  (speaker ??= new AudioContext()).resume();
}

function play(tune) {
  TUNES[tune].forEach((frequency, at) => {
    const note = new OscillatorNode(speaker, { frequency });
    note.connect(new GainNode(speaker, { gain: 0.2 })).connect(speaker.destination);
    note.start(speaker.currentTime + at * NOTE_S);
    note.stop(speaker.currentTime + (at + 1) * NOTE_S);
  });
}
