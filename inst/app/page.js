// Shiny drops a file that is too large without telling the server, so each file's size is sent.
$(document).on("change", "input[type=file]", function () {
  if (this.files.length > 0) {
    Shiny.setInputValue(this.id + "_bytes", this.files[0].size, { priority: "event" });
  }
});
