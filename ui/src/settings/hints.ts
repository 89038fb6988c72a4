/** What a setting does, in the same words on the settings page and in the forms that override it. */
export const HINTS = {
  checkpoints: "Saves the folder after every turn, so that you can go back.",
  stall: "Iterations in a row with nothing new before the loop pauses. 0 is off.",
};
