// Entry point of a component that is mounted outside every fragment, so a state change reruns the whole app.

export default function mountRerunTrigger({ setStateValue }) {
  window.eventnestRerunApp = () => setStateValue("timestamp", Date.now());
}
