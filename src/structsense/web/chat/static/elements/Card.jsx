// Chainlit compiles this file anew at each change of its state, so a component here would lose what is open.
export default <div className="card" ref={(node) => node && window.drawCard(node, props, callAction)} />;
